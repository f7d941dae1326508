def test_failing_tests_keep_no_agent_from_committing_to_its_branch(session, crew):
    crew.plan().on_wave("prepare-agent", "--agent", "A", "--no-worktree")
    crew.configure('commands.test = "npm test"')
    call = {"tool_name": "Bash", "tool_input": {"command": "npm test"}, "error": "Exit code 1"}
    session.event("PostToolUseFailure", **call)
    assert "(failing-tests)" in session.bash("git commit -m x").reason
    agent = session.process(crew.root, POLYWAVE_AGENT_ID="A")
    assert agent.bash("git commit -m x").verdict == "pass"
