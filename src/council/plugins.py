"""All that a package needs to add a feed, a source, a document reader, a tool or a model."""

from council.errors import CallError, FeedError, InputError, ToolError
from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Feed, Lookup, Reading, Shape
from council.inference.faults import AttemptError, InvalidReplyError, ServerFaultError
from council.inference.model import Generated, Model, ModelProfile, ServerLease
from council.inference.requests import Call, ModelRequest, ModelResponse
from council.investigation.tool import Tool
from council.subjects.documents import DocumentReader
from council.subjects.sources import Source
from council.subjects.subject import Subject

__all__ = [
    "AttemptError",
    "Call",
    "CallError",
    "DocumentReader",
    "Feed",
    "FeedError",
    "Generated",
    "InputError",
    "InvalidReplyError",
    "Lookup",
    "Model",
    "ModelProfile",
    "ModelRequest",
    "ModelResponse",
    "Reading",
    "ServerFaultError",
    "ServerLease",
    "Service",
    "ServiceClient",
    "Shape",
    "Source",
    "Subject",
    "Tool",
    "ToolError",
]
