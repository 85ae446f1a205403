"""Finds what a request holds that scorewire 0.1 would ignore. Later servers refuse such fields themselves."""

from typing import Any

# The highest field number that 0.1 knows, in each message of its requests.
_KNOWN = {
    **dict.fromkeys(["GetInfoRequest", "ListDatasetsRequest", "ListTokensRequest", "RunningScoresRequest"], 0),
    **dict.fromkeys(["GetDatasetRequest", "GetLeaderboardRequest", "ListRunsRequest", "RevokeTokenRequest"], 1),
    **dict.fromkeys(["AddTokenRequest", "GetRunRequest", "RemoveDatasetRequest", "RemoveRunRequest"], 2),
    **dict.fromkeys(["EvaluateRetrievalRequest", "EvaluateTrackingRequest", "RetrievalCommit", "TrackingCommit"], 2),
    **dict.fromkeys(["Bootstrap", "CompareRequest", "Frames", "Ids", "StreamRetrievalRequest"], 3),
    **dict.fromkeys(["DatasetHeader", "LineStyle", "Record", "Run", "StreamTrackingRequest"], 4),
    **dict.fromkeys(["AddDatasetRequest", "Boxes", "Labels"], 5),
    **dict.fromkeys(["Codes", "RetrievalArrays"], 6),
    "Sequence": 7,
    "Step": 8,
    "PlotRequest": 10,
    "TrackingOptions": 13,
    "RetrievalOptions": 18,
}
_HARMLESS = {
    *("RetrievalOptions.request_id", "TrackingOptions.request_id", "TrackingOptions.running_changes"),
    *("TrackingOptions.trust_formats", "Frames.benchmark"),
    *("Run.trend", "Step.summary", "Step.sealed"),
}
# A result that is sent back may hold more figures than 0.1 knows, but not these, which change what the others mean.
_IN_RESULTS = {"dims", "reverse", "weight"}
_NOT_ENTERED = {"summaries", "trackers", "sequences", "batches"}  # they are long, and hold nothing new that matters


def first_in(message: Any) -> str | None:
    """The name of a field that 0.1 would ignore, to the harm of the call."""
    name = message.DESCRIPTOR.name
    for field, value in message.ListFields():
        if name not in _KNOWN:
            if field.name in _IN_RESULTS:
                return str(field.name)
        elif field.number > _KNOWN[name]:
            if f"{name}.{field.name}" not in _HARMLESS and not _is_implied(message, field.name):
                return str(field.name)
            continue
        if field.message_type and not hasattr(value, "keys") and field.name not in _NOT_ENTERED:
            for part in value if hasattr(value, "extend") else [value]:
                if found := first_in(part):
                    return found
    return None


def _is_implied(message: Any, field: str) -> bool:
    """0.1 takes a data set with a protocol for tracking, and any other for retrieval with no rules of its own."""
    if message.DESCRIPTOR.name != "DatasetHeader":
        return False
    if field == "kind":
        return bool(message.kind == ("tracking" if message.protocol else "retrieval"))
    return field == "retrieval" and not message.retrieval.ListFields()
