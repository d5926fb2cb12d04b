"""A broker that restarts or pauses hands its partitions to a new leader, which is no outage."""

from contextlib import suppress

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from paidonce.dev.kafka import Kafka
from paidonce.dev.ports import free_ports
from schemas.settings import KafkaSettings
from tests.support.site import eventually
from transport.topics import NOTICES, Cluster, KafkaUnavailable, TopicMissing, topic_name

pytestmark = pytest.mark.own_servers


def test_offsets_are_given_by_a_client_that_knew_the_earlier_leader(tmp_path):
    port = free_ports(2)
    with Kafka(tmp_path, port, port + 1) as kafka:
        settings = KafkaSettings(brokers=kafka.brokers)
        cluster, name = Cluster(settings), topic_name(settings, NOTICES)

        def a_new_client_sees_the_record():
            with suppress(KafkaUnavailable, TopicMissing):
                return Cluster(settings).offsets(NOTICES, [0], end=True) == {0: 1}

        cluster.admin.create_topics([NewTopic(name, 1, 1)])[name].result()
        producer = Producer({"bootstrap.servers": kafka.brokers, "enable.idempotence": True})
        producer.produce(name, b"a record")
        assert producer.flush(60) == 0
        producer.close()
        eventually(a_new_client_sees_the_record)
        assert cluster.offsets(NOTICES, [0], end=True) == {0: 1}

        kafka.stop()
        kafka.start()
        eventually(a_new_client_sees_the_record)

        assert cluster.offsets(NOTICES, [0], end=True) == {0: 1}
        with pytest.raises(TopicMissing):
            cluster.offsets("payments", [0], end=True)
