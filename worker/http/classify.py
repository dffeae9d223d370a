"""POST /v1/classify."""

from starlette.responses import Response

from postwarden.worker.http.batcher import Submit
from postwarden.worker.http.exchange import Exchange
from postwarden.worker.http.lists import members_of
from postwarden.worker.http.model import Model, is_model_error
from postwarden.worker.http.replies import Refusal, json_reply
from postwarden.worker.posts import InvalidPost, Post, decode_post

_FLAGS = {"true": True, "1": True, "": True, "false": False, "0": False}


async def classify(model: Model, exchange: Exchange) -> Response:
    submit = _submit_for(model, exchange.query_params.get("explain"))
    sent = await exchange.read(_decode)
    verdicts = await exchange.label(submit, sent if isinstance(sent, list) else [sent])
    for number, verdict in enumerate(verdicts, 1):
        if verdict["id"] is None:
            verdict["id"] = str(number)
    if isinstance(sent, list):
        return json_reply(verdicts)
    (verdict,) = verdicts
    return json_reply(verdict, 200 if verdict["status"] != "invalid" else 500 if is_model_error(verdict) else 400)


def _decode(body: bytes) -> Post | InvalidPost | list[Post | InvalidPost]:
    members = members_of(body)
    return decode_post(body) if members is None else [decode_post(member) for member in members]


def _submit_for(model: Model, flag: str | None) -> Submit:
    explain = model.explains_by_default if flag is None else _FLAGS.get(flag.lower())
    if explain is None:
        raise Refusal(400, "invalid_parameter", "explain must be true or false")
    if not explain:
        return model.scoring
    if not model.explaining:
        detail = f"bundle {model.name} can't explain: leave explain out, or serve one whose recipe has [spans]"
        raise Refusal(400, "cannot_explain", detail)
    return model.explaining
