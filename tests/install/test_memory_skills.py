def test_the_skills_come_and_go_with_the_hook_and_a_persons_own_stay(sandbox):
    skills = sandbox.project / ".claude" / "skills"
    sandbox.write(sandbox.home / ".claude" / "commands" / "checkpoint.md", "Mine")
    sandbox.seawall("init", "--yes")
    assert [path.name for path in skills.iterdir()] == ["learn"]
    assert "`seawall` means `" in (skills / "learn" / "SKILL.md").read_text()
    assert sandbox.git("status", "--porcelain") == "?? seawall.toml\n"
    sandbox.write(sandbox.state / "knowledge.db", "rubbish" * 99)
    assert "Sessions get no lessons" in sandbox.seawall("doctor").stdout
    sandbox.seawall("uninstall")
    assert not skills.parent.exists()
