"""The process that serves a GGUF file. Its one argument is a JSON object of options."""

import json
import os
import sys
import threading

import xllamacpp


def main() -> None:
    options = json.loads(sys.argv[1])
    params = xllamacpp.CommonParams()
    params.model.path = options["file"]
    params.model_alias = {options["name"]}
    params.hostnames = ["127.0.0.1"]
    params.port = options["port"]
    params.api_keys = [os.environ.pop("LLAMA_API_KEY")]
    params.ui = False
    params.endpoint_metrics = True
    params.verbosity = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["cores"]
    # One slot: a second would read each shared prefix again, which costs a CPU more than batching
    # gains, and an answer would depend on what else was in the batch.
    params.n_parallel = 1
    params.n_ctx = options["context"]
    params.cache_ram_mib = 2048  # Room for the examples of every persona, and the judge's.
    server = xllamacpp.Server(params)
    print(f"Listening on {server.listening_address}", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
