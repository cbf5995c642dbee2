"""A case's values as plain JSON, and back. The keys here are the stored format: no name in the code changes them.

To store something new, add its key to an `encode_` function and its `decode_` partner, and give older cases a value
for it in `migrations`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from brats_viewer.case.signed_numbers import SignedLesion, SignedNumbers
from brats_viewer.case.snapshot import SignOff
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region
from brats_viewer.core.lesion_edits import Footprint
from brats_viewer.core.remarks import KeyImage, Remarks
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Sequence
from brats_viewer.store.identity import Identity, Owner
from brats_viewer.store.lesion_encoding import decode_footprint, decode_lines, encode_footprint
from brats_viewer.store.values_encoding import decode_values, encode_values
from brats_viewer.survival.choice import SurvivalChoice

Json = dict[str, Any]

_REGIONS = {"whole": Region.WHOLE, "core": Region.CORE, "enhancing": Region.ENHANCING, "cavity": Region.CAVITY}
_REGION_KEYS = {region: key for key, region in _REGIONS.items()}


@dataclass(frozen=True)
class SignedMoment:
    """What a `sign_off` covers: the mask after the first `steps` of the stored ones, with these entries."""

    sign_off: SignOff
    steps: int
    clinical: Clinical
    remarks: Remarks


@dataclass(frozen=True)
class Details:
    """All of a case but its mask. `study_number` and `series` tell its scans from others in the owner's folder."""

    owner: Owner
    study_number: int | tuple[int, ...] | None
    series: dict[Sequence, str]
    clinical: Clinical
    remarks: Remarks
    known_lesions: tuple[Footprint, ...]
    survival_choice: SurvivalChoice
    sign_off: SignOff | None
    sign_off_withdrawn: bool
    last_signed: SignedMoment | None = None
    """Only while the sign-off is withdrawn, so that taking the changes back can restore it."""
    loose_lines: tuple[Diameters, ...] = ()
    """Only read: format 2 kept the reader's lines here, and not among the steps."""


def encode_details(details: Details) -> Json:
    owner, choice = details.owner, details.survival_choice
    return {
        "patient_id": owner.patient_id,
        "folder": str(owner.folder),
        "saved": owner.saved.isoformat(),
        "identity": owner.identity and _encode_identity(owner.identity),
        "study_number": details.study_number,
        "series": {sequence.value: title for sequence, title in details.series.items()},
        "clinical": encode_clinical(details.clinical),
        "remarks": _encode_remarks(details.remarks),
        "known_lesions": list(map(encode_footprint, details.known_lesions)),
        "survival_choice": {"model": choice.model, "hidden": choice.hidden, "in_dicom": choice.in_dicom},
        "sign_off": details.sign_off and _encode_sign_off(details.sign_off),
        "sign_off_withdrawn": details.sign_off_withdrawn,
        "last_signed": details.last_signed and _encode_signed_moment(details.last_signed),
    }


def decode_details(stored: Json) -> Details:
    clinical, choice = _decode_clinical(stored["clinical"]), stored["survival_choice"]
    return Details(
        owner=Owner(
            patient_id=stored["patient_id"],
            folder=Path(stored["folder"]),
            saved=datetime.fromisoformat(stored["saved"]),
            identity=stored["identity"] and _decode_identity(stored["identity"]),
            entered_name=clinical.name,
        ),
        study_number=_tuples(stored["study_number"]),
        series={Sequence(name): title for name, title in stored["series"].items()},
        clinical=clinical,
        remarks=_decode_remarks(stored["remarks"]),
        known_lesions=tuple(map(decode_footprint, stored["known_lesions"])),
        loose_lines=tuple(map(decode_lines, stored.get("loose_lines", ()))),
        survival_choice=SurvivalChoice(model=choice["model"], hidden=choice["hidden"], in_dicom=choice["in_dicom"]),
        sign_off=stored["sign_off"] and _decode_sign_off(stored["sign_off"]),
        sign_off_withdrawn=stored["sign_off_withdrawn"],
        last_signed=stored["last_signed"] and _decode_signed_moment(stored["last_signed"]),
    )


def encode_segmentation(segmentation: Segmentation, write: Callable[[Packed], int]) -> Json:
    """`write` stores a volume, and gives the number that stands for it."""
    return {
        "source": segmentation.source.value,
        "name": segmentation.name,
        "labels": write(segmentation.labels),
        "probabilities": {_REGION_KEYS[region]: write(each) for region, each in segmentation.probabilities.items()},
        "notes": segmentation.notes,
        "device": segmentation.device,
        "path": segmentation.path and str(segmentation.path),
        "post_treatment": segmentation.post_treatment,
        "model_sha256": segmentation.model_sha256,
        "model_version": segmentation.model_version,
        "doubts": segmentation.doubts,
        "other_labels": segmentation.other_labels and write(segmentation.other_labels),
        "other_notes": segmentation.other_notes,
        "large_cavity_ml": segmentation.large_cavity_ml,
        "mapping": segmentation.mapping,
        "mapping_basis": segmentation.mapping_basis,
    }


def decode_segmentation(stored: Json, read: Callable[[int], Packed]) -> Segmentation:
    """`read` gives the volume that a number stands for."""
    return Segmentation(
        source=Source(stored["source"]),
        name=stored["name"],
        labels=read(stored["labels"]),
        probabilities={_REGIONS[key]: read(row) for key, row in stored["probabilities"].items()},
        notes=tuple(stored["notes"]),
        device=stored["device"],
        path=stored["path"] and Path(stored["path"]),
        post_treatment=stored["post_treatment"],
        model_sha256=stored["model_sha256"],
        model_version=stored["model_version"],
        doubts=tuple(stored["doubts"]),
        other_labels=stored["other_labels"] and read(stored["other_labels"]),
        other_notes=tuple(stored["other_notes"]),
        large_cavity_ml=stored["large_cavity_ml"],
        mapping=tuple((value, label) for value, label in stored["mapping"]),
        mapping_basis=stored["mapping_basis"],
    )


def encode_clinical(clinical: Clinical) -> Json:
    return {
        "name": clinical.name,
        "age_years": clinical.age_years,
        "resection": clinical.resection,
        "postoperative": clinical.postoperative,
        "diagnosis": clinical.diagnosis,
        "idh": clinical.idh,
        "mgmt": clinical.mgmt,
    }


def _decode_clinical(stored: Json) -> Clinical:
    return Clinical(
        name=stored["name"],
        age_years=stored["age_years"],
        resection=stored["resection"],
        postoperative=stored["postoperative"],
        diagnosis=stored["diagnosis"],
        idh=stored["idh"],
        mgmt=stored["mgmt"],
    )


def _encode_identity(identity: Identity) -> Json:
    return {"id_from_folder": identity.id_from_folder, "name": identity.name, "date": identity.date}


def _decode_identity(stored: Json) -> Identity:
    return Identity(id_from_folder=stored["id_from_folder"], name=stored["name"], date=stored["date"])


def _encode_remarks(remarks: Remarks) -> Json:
    return {
        "comments": remarks.comments,
        "findings": remarks.findings,
        "findings_basis": remarks.findings_basis,
        "findings_release": remarks.findings_release,
        "impression": remarks.impression,
        "impression_basis": remarks.impression_basis,
        "key_images": [_encode_key_image(image) for image in remarks.key_images],
        "values": list(map(encode_values, remarks.values)),
    }


def _decode_remarks(stored: Json) -> Remarks:
    return Remarks(
        comments=stored["comments"],
        findings=stored["findings"],
        findings_basis=stored["findings_basis"],
        findings_release=stored["findings_release"],
        impression=stored["impression"],
        impression_basis=stored["impression_basis"],
        key_images=tuple(map(_decode_key_image, stored["key_images"])),
        values=tuple(map(decode_values, stored["values"])),
    )


def _encode_key_image(image: KeyImage) -> Json:
    return {
        "plane": image.plane,
        "index": image.index,
        "channel": image.channel,
        "window": image.window,
        "centre": image.centre,
        "zoom": image.zoom,
        "outlined": image.outlined,
        "rulers": image.rulers,
        "caption": image.caption,
    }


def _decode_key_image(stored: Json) -> KeyImage:
    return KeyImage(
        plane=stored["plane"],
        index=stored["index"],
        channel=stored["channel"],
        window=_tuples(stored["window"]),
        centre=_tuples(stored["centre"]),
        zoom=stored["zoom"],
        outlined=stored["outlined"],
        rulers=_tuples(stored["rulers"]),
        caption=stored["caption"],
    )


def _encode_signed_moment(moment: SignedMoment) -> Json:
    return {
        "sign_off": _encode_sign_off(moment.sign_off),
        "steps": moment.steps,
        "clinical": encode_clinical(moment.clinical),
        "remarks": _encode_remarks(moment.remarks),
    }


def _decode_signed_moment(stored: Json) -> SignedMoment:
    return SignedMoment(
        sign_off=_decode_sign_off(stored["sign_off"]),
        steps=int(stored["steps"]),
        clinical=_decode_clinical(stored["clinical"]),
        remarks=_decode_remarks(stored["remarks"]),
    )


def _encode_sign_off(sign_off: SignOff) -> Json:
    return {
        "reader": sign_off.reader,
        "time": sign_off.time,
        "corrected_ml": sign_off.corrected_ml,
        "numbers": sign_off.numbers and _encode_numbers(sign_off.numbers),
    }


def _decode_sign_off(stored: Json) -> SignOff:
    return SignOff(
        reader=stored["reader"],
        time=stored["time"],
        corrected_ml=stored["corrected_ml"],
        numbers=stored["numbers"] and _decode_numbers(stored["numbers"]),
    )


def _encode_numbers(numbers: SignedNumbers) -> Json:
    return {
        "release": numbers.release,
        "model_sha256": numbers.model_sha256,
        "volumes_ml": dict(numbers.volumes_ml),
        "lesions": [
            {
                "id": lesion.id,
                "volume_ml": lesion.volume_ml,
                "diameters_mm": lesion.diameters_mm,
                "measurable": lesion.measurable,
                "flair_diameters_mm": lesion.flair_diameters_mm,
                "target": lesion.target,
            }
            for lesion in numbers.lesions
        ],
    }


def _decode_numbers(stored: Json) -> SignedNumbers:
    return SignedNumbers(
        release=stored["release"],
        model_sha256=stored["model_sha256"],
        volumes_ml=stored["volumes_ml"],
        lesions=tuple(
            SignedLesion(
                id=lesion["id"],
                volume_ml=lesion["volume_ml"],
                diameters_mm=_tuples(lesion["diameters_mm"]),
                measurable=lesion["measurable"],
                flair_diameters_mm=_tuples(lesion["flair_diameters_mm"]),
                target=lesion["target"],
            )
            for lesion in stored["lesions"]
        ),
    )


def _tuples(value: Any) -> Any:
    """JSON has only lists."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
