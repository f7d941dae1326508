"""Reaching the server that Temporal's own settings name."""

import asyncio
import re
from collections.abc import Mapping
from functools import cache
from logging import getLogger

from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError

from seawall.core.errors import SeawallError
from seawall.store.redaction import redact

_DEFAULT_ADDRESS = "localhost:7233"  # as for Temporal's own command
_SECONDS = 15


async def connect(env: Mapping[str, str], queue: str, *, warns: bool = False) -> Client:
    """A client that has been let into its namespace. `warns` shows the library's warnings."""
    try:
        settings = ClientConfig.load_client_connect_config(override_env_vars=dict(env))
    except (RuntimeError, OSError) as error:
        raise SeawallError(f"Temporal's settings cannot be read: {_cause(error)}") from error
    address = settings.setdefault("target_host", _DEFAULT_ADDRESS)
    try:
        async with asyncio.timeout(_SECONDS):
            client = await Client.connect(**settings, runtime=_runtime(warns))
            await client.workflow_service.describe_task_queue(
                DescribeTaskQueueRequest(
                    namespace=client.namespace, task_queue=TaskQueue(name=queue)
                )
            )
    except RPCError as error:
        raise SeawallError(f"Temporal at {address} refuses: {_cause(error)}") from error
    except (RuntimeError, ValueError, OSError) as error:
        raise SeawallError(
            f"Temporal cannot be reached at {address}: {_cause(error)}. Start it, or correct "
            "TEMPORAL_ADDRESS or the TLS settings."
        ) from error
    return client


def address_of(client: Client) -> str:
    return f"{client.service_client.config.target_host}, namespace {client.namespace}"


@cache
def _runtime(warns: bool) -> Runtime:
    """The library's own would write them on standard output, amid a report."""
    to_stderr = LogForwardingConfig(
        getLogger("temporalio"), append_target_to_name=False, append_log_fields_to_message=False
    )
    logging = LoggingConfig("WARN", to_stderr) if warns else None
    return Runtime(telemetry=TelemetryConfig(logging=logging))


def _cause(error: Exception) -> str:
    """The library gives a nest of Rust values, in which the last text is the cause."""
    text = str(error)
    nested = re.findall(r'"([^"]+)"|error: ([A-Z]\w+)', text) if "tonic::" in text else ()
    return redact("".join(nested[-1]) if nested else text, 300) or "it did not answer"
