"""The same jobs as JSON over HTTP, with arrays in base64. Encoding them counts, as it would for any caller."""

import base64
import http.client
import json

import numpy as np


def _array(values, dtype, **fields):
    return {"data": base64.b64encode(np.ascontiguousarray(values, dtype)).decode(), **fields}


def _boxes(rows):
    return _array(rows, "<f8", rows=len(rows), encoding="BOX_ENCODING_FLOAT64")


def _mot_rows(rows):
    return {"boxes": _boxes(rows[:, 2:6]), "frames": _array(rows[:, 0], "<i4"), "ids": _array(rows[:, 1], "<i4")}


def _side(name, rows):
    if name.endswith("labels"):
        return _array(rows, "<i4", rows=len(rows), encoding="LABEL_ENCODING_CLASS_INT32")
    if name.endswith("embeddings"):
        return _array(rows, "<f4", rows=len(rows), columns=rows.shape[1], encoding="MATRIX_ENCODING_FLOAT32")
    shape = {"rows": len(rows), "bits": rows.shape[1]}
    return _array(np.packbits(rows > 0, axis=1), "u1", **shape, encoding="CODE_ENCODING_PACKED_MSB_FIRST")


def _post(address, method, request):
    """The result, or None if the server finds the request too large."""
    connection = http.client.HTTPConnection(address)
    path = f"/scorewire.v1.EvaluationService/{method}"
    try:
        connection.request("POST", path, json.dumps(request), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
    except ConnectionError:  # it refused while the body was still being sent
        return None
    finally:
        connection.close()
    assert "result" in answer or answer["code"] == "resource_exhausted", answer
    return answer.get("result")


def retrieval(address, job, **options):
    arrays = {name: _side(name, rows) for name, rows in job.items()}
    return _post(address, "EvaluateRetrieval", {"options": {"no_curves": True, **options}, "arrays": arrays})


def tracking(address, predicted, truth, protocol):
    frames = {
        "sequences": [{"name": name, "truth": _boxes(rows)} for name, rows in truth.items()],
        "batches": [{"sequence": name, "predicted": _boxes(rows)} for name, rows in predicted.items()],
    }
    return _post(address, "EvaluateTracking", {"options": {"protocol": protocol}, "frames": frames})


def mot(address, predicted, truth, protocol):
    frames = {
        "sequences": [{"name": name, "rows": _mot_rows(rows)} for name, rows in truth.items()],
        "batches": [{"sequence": name, "rows": _mot_rows(rows)} for name, rows in predicted.items()],
    }
    return _post(address, "EvaluateMot", {"options": {"protocol": protocol}, "frames": frames})
