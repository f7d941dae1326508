"""Both checks of whether a wave's code is connected, recorded in the plan."""

from typing import Any

from msgspec import structs

from seawall.waves.analysis.exports import unconnected_exports
from seawall.waves.analysis.wiring import check_wiring
from seawall.waves.plan.editor import editing
from seawall.waves.plan.reader import load


def record_integration(path: str, root: str, wave: int) -> dict[str, Any]:
    manifest = load(path).manifest
    manifest.wave(wave)
    exports, wiring = unconnected_exports(root, manifest, wave), check_wiring(root, manifest, wave)
    with editing(path) as draft:
        draft.set(("integration_reports", f"wave{wave}"), exports)
        if manifest.wiring:
            draft.set(("wiring_validation_reports", f"wave{wave}"), wiring)
    valid = exports.valid and wiring.valid
    return structs.asdict(exports) | {"valid": valid, "wiring_report": wiring}
