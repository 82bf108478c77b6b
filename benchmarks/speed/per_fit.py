"""Processor seconds for each fit of a team's Pipeline on Adult, here and in their own loop.

python -m benchmarks.speed.per_fit
"""

from time import process_time

from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

from pytest_fairclean import Dataset, compare
from pytest_fairclean.evaluation.execution.cache import memory

from .gates import FIVE
from .script import lightgbm_pipeline
from .tables import table

FOLDS = 5


def seconds(call):
    started = process_time()
    call()
    return process_time() - started


def main():
    frame, roles = table("adult")
    features = roles["features"]
    data = Dataset(frame, **roles)

    def theirs():
        with threadpool_limits(1):
            cross_val_predict(lightgbm_pipeline(), frame[features], frame[roles["label"]], cv=FOLDS)

    def ours():
        model = lightgbm_pipeline()
        compare(data, FIVE["iqr mean"], model=model, folds=FOLDS, repeats=1, n_jobs=1).table()

    for _ in range(2):  # the first round also pays for imports
        memory.clear()
        script, first, again = seconds(theirs), seconds(ours), seconds(ours)
        print(
            f"their loop {script / FOLDS:.3f}, ours {first / (2 * FOLDS):.3f} with the cleaning "
            f"and the verdict, again {again / (2 * FOLDS):.3f}"
        )


if __name__ == "__main__":
    main()
