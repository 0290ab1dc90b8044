"""Arrow data as DuckDB exports it, turned into Arrow data as Spark expects it.

Spark reads batches by position and trusts their types, so both are settled here.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow import types

MICROSECONDS_PER_DAY = 86_400_000_000
INTERVAL_LAYOUT = np.dtype([("months", "<i4"), ("days", "<i4"), ("nanoseconds", "<i8")])
SPARK_SUBSTITUTES = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.month_day_nano_interval(): pa.duration("us"),
}


def spark_compatible(schema: pa.Schema) -> pa.Schema:
    """Replace each type that Spark lacks with one that holds its values."""
    return pa.schema(_compatible_fields(list(schema), ""))


def conform_batch(batch: pa.RecordBatch, target: pa.Schema) -> pa.RecordBatch:
    """Pick target's columns from batch by name and convert them. Equal types are not copied."""
    columns = _conform_fields(batch.schema.names, batch.columns, list(target), "")
    return pa.RecordBatch.from_arrays(columns, schema=target)


def _compatible_fields(fields: Sequence[pa.Field], prefix: str) -> list[pa.Field]:
    names = [field.name for field in fields]
    for name in names:
        _position(names, name, prefix)
    return [pa.field(f.name, _compatible_type(f.type, prefix + f.name)) for f in fields]


def _compatible_type(source: pa.DataType, path: str) -> pa.DataType:
    if types.is_struct(source):
        return pa.struct(_compatible_fields(list(source), path + "."))
    if types.is_map(source):
        key, item = source.key_type, source.item_type
        return pa.map_(_compatible_type(key, path), _compatible_type(item, path))
    if _is_list(source):
        return pa.list_(_compatible_type(source.value_type, path))
    if types.is_union(source) or types.is_time(source) or isinstance(source, pa.BaseExtensionType):
        raise TypeError(f"Spark has no type for column {path} ({source}); cast it in the SQL")
    return SPARK_SUBSTITUTES.get(source, source)


def _position(names: Sequence[str], wanted: str, prefix: str) -> int:
    found = [i for i, name in enumerate(names) if name.lower() == wanted.lower()]
    if not found:
        have = ", ".join(prefix + name for name in names)
        raise ValueError(f"the schema wants {prefix}{wanted}, but the SQL gives only {have}")
    if len(found) > 1:
        raise ValueError(f"the SQL gives {prefix}{wanted} more than once; rename one with AS")
    return found[0]


def _conform_fields(
    names: Sequence[str], columns: Sequence[pa.Array], fields: Sequence[pa.Field], prefix: str
) -> list[pa.Array]:
    return [
        _conform(columns[_position(names, field.name, prefix)], field.type, prefix + field.name)
        for field in fields
    ]


def _conform(array: pa.Array, target: pa.DataType, path: str) -> pa.Array:
    source = array.type
    if source == target:
        return array
    if types.is_struct(source) and types.is_struct(target):
        fields = list(target)
        names = [field.name for field in source]
        children = _conform_fields(names, array.flatten(), fields, path + ".")
        return pa.StructArray.from_arrays(children, fields=fields, mask=array.is_null())
    if types.is_map(source) and types.is_map(target):
        keys = _conform(array.keys, target.key_type, path)
        items = _conform(array.items, target.item_type, path)
        return pa.MapArray.from_arrays(array.offsets, keys, items, target, mask=array.is_null())
    if _is_list(source) and types.is_list(target):
        lists = array.cast(pa.list_(source.value_field))
        values = _conform(lists.values, target.value_type, path)
        return pa.ListArray.from_arrays(lists.offsets, values, target, mask=lists.is_null())
    if types.is_interval(source) and types.is_duration(target):
        return _durations(array, path)
    if _is_instant(source) != _is_instant(target):  # Arrow would not use the session's time zone.
        wanted = "TIMESTAMPTZ" if _is_instant(target) else "the schema's type"
        raise TypeError(f"column {path} is {source}, not {target}; cast it to {wanted} in the SQL")
    try:
        return array.cast(target)
    except pa.ArrowException as error:
        raise TypeError(
            f"column {path} is {source} and does not convert to {target} ({error}); "
            "change the schema, or cast it in the SQL"
        ) from None


def _durations(intervals: pa.Array, path: str) -> pa.Array:
    size, offset = len(intervals), intervals.offset * INTERVAL_LAYOUT.itemsize
    parts = np.frombuffer(intervals.buffers()[1] or b"", INTERVAL_LAYOUT, size, offset)
    is_null = intervals.is_null().to_numpy(zero_copy_only=False)
    if parts["months"][~is_null].any():
        raise ValueError(
            f"column {path} holds an interval with months, which has no fixed length; "
            "cast it to VARCHAR in the SQL"
        )
    micros = parts["days"].astype(np.int64) * MICROSECONDS_PER_DAY + parts["nanoseconds"] // 1000
    return pa.array(micros, pa.duration("us"), mask=is_null)


def _is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _is_instant(kind: pa.DataType) -> bool:
    return types.is_timestamp(kind) and kind.tz is not None
