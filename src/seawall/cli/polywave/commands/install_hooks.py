from seawall.cli.output import say
from seawall.cli.polywave.parts import command
from seawall.cli.sites import site_for
from seawall.waves.guards import install_guards


@command
def install_hooks(repo_dir: str) -> None:
    """Install the commit guards, beside any hooks that are there."""
    site = site_for(repo_dir)
    with site.locked():
        hook = install_guards(site)
    where = f"and by {hook}" if hook else "only: the main checkout's hooks are tracked or shared"
    say(f"Agents' commits are checked in their worktrees {where}.")
