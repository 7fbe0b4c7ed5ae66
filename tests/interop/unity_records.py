"""Small Unity messages and `.demo` files."""

import io

import numpy as np
from google.protobuf.proto import serialize_length_prefixed
from PIL import Image

from warpzone.interop.unity.messages import Brain, Meta, Record


def vector(*values):
    return {"shape": [len(values)], "floats": {"values": values}}


def uncompressed(array, **fields):
    return {"shape": array.shape, "floats": {"values": np.ravel(array).tolist()}, **fields}


def camera(pictures, shape, **fields):
    """`pictures` is one [height, width, 3], or a list of them."""
    pngs = io.BytesIO()
    for picture in pictures if isinstance(pictures, list) else [pictures]:
        Image.fromarray(picture).save(pngs, "png")
    return {"shape": shape, "compression": 1, "png": pngs.getvalue(), **fields}


def record(*sensors, action=0, **info):
    action = action if isinstance(action, dict) else {"discrete": [action]}
    return Record(info={"observations": sensors, **info}, action=action)


def demo_bytes(records, count=None, actions=None):
    file = io.BytesIO()
    meta = Meta(api_version=1, records=len(records) if count is None else count)
    serialize_length_prefixed(meta, file)
    file.seek(33)
    for message in (Brain(name="Kart?team=0", actions=actions or {"branches": [4]}), *records):
        serialize_length_prefixed(message, file)
    return file.getvalue()
