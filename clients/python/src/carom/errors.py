"""One exception for each gRPC status. docs/api.md says what causes each."""

from __future__ import annotations

from typing import ClassVar

import grpc


class Error(Exception):
    """The base of all that Carom raises. Its text is the server's message, if the server refused."""

    code: ClassVar[grpc.StatusCode] = grpc.StatusCode.UNKNOWN


class InvalidArgument(Error, ValueError):
    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFound(Error, LookupError):
    code = grpc.StatusCode.NOT_FOUND


class AlreadyExists(Error):
    code = grpc.StatusCode.ALREADY_EXISTS


class Unauthenticated(Error):
    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDenied(Error):
    code = grpc.StatusCode.PERMISSION_DENIED


class FailedPrecondition(Error):
    code = grpc.StatusCode.FAILED_PRECONDITION


class ResourceExhausted(Error):
    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class Aborted(Error):
    code = grpc.StatusCode.ABORTED


class Cancelled(Error):
    code = grpc.StatusCode.CANCELLED


class Unavailable(Error, ConnectionError):
    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceeded(Error, TimeoutError):
    code = grpc.StatusCode.DEADLINE_EXCEEDED


class Unimplemented(Error):
    code = grpc.StatusCode.UNIMPLEMENTED


class DataLoss(Error):
    code = grpc.StatusCode.DATA_LOSS


class Internal(Error):
    code = grpc.StatusCode.INTERNAL


_BY_NUMBER = {kind.code.value[0]: kind for kind in Error.__subclasses__()}


def from_status(code: grpc.StatusCode | int, message: str) -> Error:
    number = code.value[0] if isinstance(code, grpc.StatusCode) else code
    return _BY_NUMBER.get(number, Error)(message)


def from_rpc(error: grpc.RpcError) -> Error:
    return from_status(error.code(), error.details() or error.code().name)
