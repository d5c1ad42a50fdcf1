from concurrent.futures import ThreadPoolExecutor

import numpy  # noqa: F401 - loads a BLAS
from threadpoolctl import threadpool_info, threadpool_limits

from orangecontrib.kiedra.blas import one_blas_thread


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_lasts_from_the_first_user_to_the_last_in_any_threads():
    with ThreadPoolExecutor(1) as once:  # which sets two, and ends
        original = once.submit(threadpool_limits, 2, "blas").result()
    with ThreadPoolExecutor(1) as other:
        for _ in range(2):
            first = one_blas_thread()
            other.submit(first.__enter__).result()
            with one_blas_thread():
                other.submit(first.__exit__, None, None, None).result()
                assert threads() == {1}
            assert threads() == {2}
    with original:
        pass
