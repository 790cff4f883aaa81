"""A model in this process, whose replies a function scripts. It needs no socket and never waits.

A script takes a `ModelRequest` and returns None for the default reply, a dict of the reply's fields
to change (`p` is the chosen word's probability), or a `CallError`.
"""

from council.inference.requests import schema_of
from council.plugins import Call, CallError, Model, ModelProfile, ModelResponse
from scripted import example


class FunctionModel(Model):
    def __init__(self, script=None, name="scripted", **profile):
        super().__init__(name, ModelProfile(**profile))
        self.script = script or (lambda request: None)
        self.requests = []

    def named(self, prefix):
        return [request for request in self.requests if request.name.startswith(prefix)]

    async def generate(self, requests, lease=None):
        self.spent["requests"] += len(requests)
        return list(map(self._respond, requests))

    def _respond(self, request):
        scripted = {}
        if request.name != "probe":
            self.requests.append(request)
            scripted = self.script(request) or {}
        if isinstance(scripted, CallError):
            return scripted
        reply = example(schema_of(request.reply))
        reply |= dict.fromkeys(reply, request.options[0]) if request.options else {}
        reply |= {key: value for key, value in scripted.items() if key in reply}
        p = scripted.get("p", 0.9)
        shares = {
            word: p if word in reply.values() else (1 - p) / (len(request.options) - 1)
            for word in request.options
        }
        call = Call(model=self.name, seed=request.seed, latency_ms=0)
        return ModelResponse(reply=reply, probabilities=shares, call=call)
