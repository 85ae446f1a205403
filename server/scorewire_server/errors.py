"""Every way in which the service refuses a call, with its gRPC status code."""


class ServiceError(Exception):
    """A refusal. The message is one line and enough on its own."""

    status = "INTERNAL"

    def let_go(self) -> None:
        """Drop the frames that led here. They hold the call's data in a cycle, which only a search would free."""
        self.__traceback__ = self.__cause__ = self.__context__ = None


class InvalidInput(ServiceError):
    status = "INVALID_ARGUMENT"


class NotFound(ServiceError):
    status = "NOT_FOUND"


class AlreadyExists(ServiceError):
    status = "ALREADY_EXISTS"


class Unauthenticated(ServiceError):
    status = "UNAUTHENTICATED"


class PermissionDenied(ServiceError):
    status = "PERMISSION_DENIED"


class NotConfigured(ServiceError):
    status = "FAILED_PRECONDITION"


class LimitExceeded(ServiceError):
    status = "RESOURCE_EXHAUSTED"


class Unavailable(ServiceError):
    status = "UNAVAILABLE"


class GaveWay(Unavailable):
    """The call's memory went to others. It is no refusal: the same call will wait its turn if it is made again."""

    def __str__(self) -> str:
        return "the server was short of memory, and this call gave way to others: make it again"


class DeadlineExceeded(ServiceError):
    status = "DEADLINE_EXCEEDED"


class StreamCut(ServiceError):
    status = "ABORTED"


class Cancelled(ServiceError):
    status = "CANCELLED"


class DataLoss(ServiceError):
    status = "DATA_LOSS"
