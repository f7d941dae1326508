"""Where memory is kept in the state directory. Rules look here before they import anything."""

from seawall.git.project import Project
from seawall.system.dirs import Dirs
from seawall.system.files import name_for


def knowledge_file(dirs: Dirs) -> str:
    return f"{dirs.state}/knowledge.db"


def history_repository(dirs: Dirs, project: Project) -> str:
    return f"{dirs.state}/memory/{name_for(project.id)}.git"


def memory_lock(dirs: Dirs, project: Project) -> str:
    """Held by whatever of ours changes a project's memory files, or their history."""
    return f"{dirs.state}/memory/{name_for(project.id)}.lock"


def loop_directory(dirs: Dirs, loop: str) -> str:
    return f"{dirs.state}/loops/{name_for(loop)}"


def full_context_flag(dirs: Dirs, loop: str) -> str:
    """By this file a session's hook tells its loop that it is time to start another."""
    return f"{loop_directory(dirs, loop)}/context-full"
