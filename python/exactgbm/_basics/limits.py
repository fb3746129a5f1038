"""The largest inputs that the library takes."""

# Rows are numbered in 32 bits.
MAX_ROWS = 2**31 - 1
# Even an empty feature costs memory, so this also caps what a model file can ask for.
MAX_FEATURES = 2**25
# Of one feature. Codes are stored beside the other features, and must be exact in float32.
MAX_CATEGORIES = 2**24 - 1
# Classes, label columns or quantiles.
MAX_OUTPUTS = 100_000
MAX_PARALLEL_TREES = 1_000_000
MAX_THREADS = 4096


def check_shape(rows: int, features: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"the data has {rows:,} rows; the limit is {MAX_ROWS:,}")
    if features > MAX_FEATURES:
        raise ValueError(f"the data has {features:,} features; the limit is {MAX_FEATURES:,}")
    if features < 1:
        raise ValueError("the data has no features")


def check_categories(count: int, column: str) -> None:
    if count > MAX_CATEGORIES:
        raise ValueError(f"{column} has {count:,} categories; the limit is {MAX_CATEGORIES:,}")


def check_output_count(outputs: int) -> None:
    if outputs > MAX_OUTPUTS:
        raise ValueError(f"the model would have {outputs:,} outputs; the limit is {MAX_OUTPUTS:,}")
