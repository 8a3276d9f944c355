"""`flare serve`: become a vLLM server."""

import os
import shlex
import socket
from typing import Annotated

import typer

from flare.cli import options

CONTEXT = {"ignore_unknown_options": True}


def serve(
    further: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VLLM FLAGS]...", help="Passed to vLLM; they replace flare's own.", show_default=False
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A hub name or a folder. Default: one that suits the hardware."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port.")] = 8000,
    device: options.Device = None,
    speculate: Annotated[
        bool | None,
        typer.Option(
            "--speculate/--no-speculate",
            help="Guess tokens from the prompt. Default: on.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the command and stop.")] = False,
    debug: options.Debug = False,
) -> None:
    """Start vLLM with the flags that flare needs."""
    settings = options.settings_from(locals())

    from flare.cli.console import say
    from flare.errors import InputError
    from flare.models.launching import plan_launch

    if further and not further[0].startswith("-"):
        raise InputError(f"{further[0]!r} is not a flag. To choose the model, write --model {further[0]}.")
    launch = plan_launch(settings, host, port, further or [])
    if dry_run:
        variables = [
            f"{name}={value}" for name, value in launch.environment.items() if name != "VLLM_API_KEY"
        ]
        print(shlex.join([*variables, *launch.command]))
        return
    _require_free(host, port)
    if host not in ("127.0.0.1", "localhost", "::1"):
        say(f"Warning: other machines can reach {host}. FLARE_API_KEY guards only the /v1 routes.")
    address = f"[{host}]" if ":" in host else host
    say(f"Starting vLLM with {launch.model}{'' if settings.model else ', chosen for this hardware'}.")
    say(f"When it is ready: flare write TOPIC --server http://{address}:{port}")
    # Replacing this process leaves signals and the exit code to vLLM.
    os.execve(launch.command[0], launch.command, os.environ | launch.environment)


def _require_free(host: str, port: int) -> None:
    from flare.errors import InputError

    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --port or --host."
        ) from error
