"""The coding agents that call Seawall. Only this package knows their JSON."""

from seawall.core.errors import SeawallError
from seawall.hosts.claude.host import ClaudeCode
from seawall.hosts.host import Host

HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(),)}
DEFAULT_HOST = ClaudeCode.name


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise SeawallError(f"There is no host named {name}. The hosts are: {', '.join(HOSTS)}.")
    return HOSTS[name]
