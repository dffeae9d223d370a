from aiokafka.partitioner import DefaultPartitioner
from hypothesis import given
from hypothesis import strategies as st

from postwarden.worker.kafka.partitions import partitions_of


@given(st.lists(st.binary(max_size=70)), st.integers(1, 1000))
def test_keys_are_placed_as_aiokafka_places_them(keys, count):
    partitions = list(range(count))
    assert partitions_of(keys, count) == [DefaultPartitioner()(key, partitions, partitions) for key in keys]
