from prometheus_client.parser import text_string_to_metric_families

from brain_gateway.metrics import Metrics
from brain_shared.contracts.turns import Timings
from testkit.api import eventually
from testkit.clients import homelab_brain
from testkit.homelab import GITEA, NOTES, SOURDOUGH
from testkit.servers import nats_server


def samples(text):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_stages_are_in_seconds_and_one_that_was_not_reached_is_not_counted():
    metrics = Metrics()
    metrics.observe_turn("failed", False, Timings(retrieve_ms=250))
    seen = samples(metrics.render(None).decode())
    assert seen["brain_turn_stage_seconds_sum", "retrieve"] == 0.25
    assert ("brain_turn_stage_seconds_count", "model") not in seen
    assert seen["brain_bus_up",] == 0


def test_metrics_count_turns_and_show_a_queue_that_nobody_works(start_brain):
    brain = homelab_brain(start_brain)

    def scrape():
        return samples(brain.http.get("/metrics").raise_for_status().text)

    brain.chat(GITEA)
    brain.chat(SOURDOUGH)
    brain.stop("composer")
    brain.start_chat(GITEA).close()
    eventually(lambda: scrape()["brain_queue_waiting", "brain.chat.retrieved"] == 1)
    seen = scrape()
    assert seen["brain_turns_total", "false", "done"] == 1
    assert seen["brain_turns_total", "true", "done"] == 1
    for stage in ("retrieve", "steering", "first_token", "model", "total"):
        assert seen["brain_turn_stage_seconds_count", stage] >= 2
    assert seen["brain_replicas", "composer"] == 0
    assert seen["brain_documents",] == len(NOTES)
    brain.start("composer")
    eventually(lambda: scrape().get(("brain_model_state", "ready")))


def test_metrics_still_answer_when_the_bus_is_gone(start_brain):
    def bus_up():
        return samples(brain.http.get("/metrics").raise_for_status().text)["brain_bus_up",]

    with nats_server() as server:
        brain = start_brain(nats_url=server.url, services=["gateway"])
        assert bus_up() == 1
    eventually(lambda: bus_up() == 0)
