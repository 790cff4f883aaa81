"""`council pool`."""

from typing import Annotated, Any

import typer
from council.cli.formats import print_records
from council.cli.options import EndpointOption, Format, FormatOption, ModelOption
from council.cli.terminal import terminal_progress

from council.errors import ConfigError

app = typer.Typer(help="Run and watch vLLM servers.", no_args_is_help=True)


@app.command()
def up(
    vllm_flags: Annotated[
        list[str] | None, typer.Argument(metavar="[-- FLAGS]", help="More flags for `vllm serve`.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A hub repository or a folder.")
    ] = None,
    gpus: Annotated[
        str | None, typer.Option(metavar="0,1", help="The default is all that are visible.")
    ] = None,
    tensor_parallel: Annotated[int, typer.Option(min=1, help="GPUs a server.")] = 1,
    host: Annotated[
        str, typer.Option(help="Any but loopback needs COUNCIL_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=1, max=65000, help="Of the first server; others follow.")
    ] = 8000,
    vllm: Annotated[str | None, typer.Option(metavar="PATH", help="Another vllm command.")] = None,
) -> None:
    """Start one vLLM server a GPU, and keep them running until Ctrl-C."""
    from council.engines.vllm import PoolOptions, gpu_groups, run_pool
    from council.settings import load_settings

    settings = load_settings(model=model)
    groups = gpu_groups(gpus, tensor_parallel)
    if not settings.model:
        raise ConfigError("Say which model to serve: pass --model, such as Qwen/Qwen3-32B.")
    options = PoolOptions(settings.model, groups, host, port, vllm, vllm_flags or ())
    with terminal_progress() as progress:
        run_pool(options, settings, progress)


@app.command()
def status(
    endpoint: EndpointOption = None, model: ModelOption = None, format: FormatOption = Format.table
) -> None:
    """Show each server's health, load, tokens a second and prefix-cache hits."""
    import asyncio

    from council.inference.diagnosis import status as status_of
    from council.inference.discovery import plan_models
    from council.settings import load_settings

    plans = plan_models(settings := load_settings(endpoint=endpoint, model=model))

    async def all_servers() -> list[dict[str, Any]]:
        return await asyncio.gather(
            *(status_of(plan, at, settings) for plan in plans for at in plan.endpoints)
        )

    if not (rows := asyncio.run(all_servers())):
        raise ConfigError(
            "No pool is up and no endpoint is set. Run `council pool up`, or pass --endpoint."
        )
    print_records(list(rows[0]), rows, format)
    raise typer.Exit(0 if all(row["health"] in ("ok", "busy") for row in rows) else 1)
