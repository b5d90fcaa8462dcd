import pytest

from consolidation.llm.faults import ModelFault
from consolidation.llm.health import check_engine
from consolidation.options import Options
from tests.support.model_server import Fail, Say


@pytest.mark.parametrize("reply", ["", "Hello!", {"greeting": "hello"}])
def test_only_a_valid_answer_passes_the_check(server, reply):
    server.reply = lambda asked: reply
    with pytest.raises(ModelFault, match="invalid"):
        check_engine(Options(engine="openai", base_url=server.url), ask=True)


def test_a_model_that_reasons_first_passes_the_check(server):
    cut = Say(stop="max_tokens")
    server.reply = lambda asked: {"word": "hello"} if asked.body["max_tokens"] > 2000 else cut
    assert "It answers" in check_engine(Options(engine="openai", base_url=server.url), ask=True)


def test_the_model_that_reads_sessions_is_checked_too(server):
    server.reply = lambda asked: Fail(404) if asked.model == "typo" else {"word": "hello"}
    with pytest.raises(ModelFault, match=r"model typo .* Request id: req_1"):
        check_engine(Options(engine="openai", base_url=server.url, learn_model="typo"), ask=True)
