"""The coordinator's HTTP interface."""

import ipaddress
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from mec_rllib import __version__
from mec_rllib.errors import InputError
from mec_rllib.inputs.settings import LARGEST
from mec_rllib.output import printable
from mec_rllib.policies.network import one_thread
from mec_rllib.serving.planner import Planner
from mec_rllib.serving.services import Service

MAX_BODY_BYTES = 2**20
Rate = Annotated[float, Field(ge=0, le=LARGEST, allow_inf_nan=False, strict=True)]


class RatesRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    rates_bps: dict[str, Rate] | list[Rate] = Field(description="By device id, or in the order that /services lists.")


class PlanRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    graph: dict[str, Any] = Field(description="A task graph, as native JSON.")
    settings: dict[str, Any] = Field({}, description="Changes to the scenario, such as uplink_bps or battery_j.")


class PlaceRequest(BaseModel):
    """The other keys tell of the application's progress, and of the present rates and queues."""

    model_config = ConfigDict(extra="allow")
    graph: dict[str, Any] = Field(description="The application's task graph, as native JSON.")
    task: str = Field(description="The id of a task whose parents have finished.")


class Placement(BaseModel):
    """Its times are estimates, and count from now."""

    service: str
    task: str
    place: str
    start_s: float
    finish_s: float
    expected_end_s: float


class Step(BaseModel):
    model_config = ConfigDict(extra="allow")  # rate_bps and edge_hz for a UAV; otherwise charge_s and failed
    id: str
    place: str
    start_s: float
    finish_s: float


class Answer(BaseModel):
    service: str
    scenario: str
    cost: float
    latency_s: float
    energy_j: float
    failures: int
    plan: list[Step]


class Guard:
    """Refuses oversized bodies and, with no token, hosts by which a web page could reach this machine."""

    def __init__(self, app: Any, local_only: bool) -> None:
        self.app, self.local_only = app, local_only

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        received = 0

        async def counted() -> Any:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES} bytes")
            return message

        if self.local_only and scope["type"] == "http":
            host = dict(scope["headers"]).get(b"host", b"localhost").decode("latin-1")
            if not is_loopback(host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]):
                await JSONResponse({"detail": "without a token, the Host must be this machine"}, 400)(
                    scope, receive, send
                )
                return
        await self.app(scope, counted, send)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def create_app(services: Mapping[str, Service], token: str | None = None) -> FastAPI:
    app = FastAPI(title="mec-rllib offloading coordinator", version=__version__)
    app.add_middleware(Guard, local_only=not token)
    planner = Planner()

    async def authorise(
        sent: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not (sent and secrets.compare_digest(sent.credentials.encode(), str(token).encode())):
            raise HTTPException(401, "a missing or wrong token", {"WWW-Authenticate": "Bearer"})

    def find(service_id: str) -> Service:
        if service_id not in services:
            raise HTTPException(404, f"unknown service {service_id!r:.80}; GET /services lists them")
        return services[service_id]

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        return JSONResponse({"detail": printable(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def bad_shape(request: Request, error: RequestValidationError) -> Response:
        # FastAPI's own answer echoes the input, which cannot be JSON if it holds a NaN.
        deepest = max(error.errors(), key=lambda one: len(one["loc"]))
        place = ".".join(str(part) for part in deepest["loc"] if "[" not in str(part))
        return JSONResponse({"detail": printable(f"{place}: {deepest['msg']}")}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    router = APIRouter(prefix="/services", dependencies=[Depends(authorise)] if token else [])

    @router.get("")
    async def list_services() -> list[dict[str, Any]]:
        return [service.describe() for service in services.values()]

    @router.post("/{service_id}/decision", response_model=Answer)
    async def decide(service_id: str, request: RatesRequest) -> Response:
        """Each device's place and share of the edge CPU, at the current rates."""
        return JSONResponse(find(service_id).decide(request.rates_bps))

    @router.post("/{service_id}/plan", response_model=Answer)
    async def plan(service_id: str, request: PlanRequest, connection: Request) -> Response:
        """The policy's plan for the posted graph, in one pass."""
        work = partial(find(service_id).plan, request.graph, request.settings)
        return JSONResponse(await planner.answer(connection, work))

    @router.post("/{service_id}/place", response_model=Placement)
    async def place(service_id: str, request: PlaceRequest, connection: Request) -> Response:
        """The node for one ready task, as `mec-rllib stream` would choose it."""
        work = partial(find(service_id).place, request.graph, {"task": request.task, **(request.model_extra or {})})
        return JSONResponse(await planner.answer(connection, work))

    @router.get("/{service_id}/policy", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
    async def download_policy(service_id: str) -> Response:
        """The policy as a zip. Unpacked, it is a run that `mec-rllib adapt` takes."""
        archive = find(service_id).policy_zip
        if archive is None:
            raise HTTPException(404, f"{service_id!r:.80} is a solver, and has no policy")
        return Response(archive, media_type="application/zip")

    app.include_router(router)
    return app


def run_coordinator(services: Mapping[str, Service], host: str, port: int, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(f"listening on {host!r} needs a token: set MEC_RLLIB_TOKEN, or pass --token")
    with one_thread():  # for good, so that two requests never switch it under each other
        uvicorn.run(create_app(services, token), host=host, port=port, access_log=False)
