"""The options that choose a segmentation model."""

import argparse

from brats_viewer.segmentation.options import DEFAULT_OPTIONS, DEVICES, MODELS, SegmentationOptions


def add_model_options(parser: argparse.ArgumentParser) -> None:
    model, device = DEFAULT_OPTIONS.model, DEFAULT_OPTIONS.device
    parser.add_argument("--model", type=str.lower, choices=MODELS, default=model, help="the segmentation network")
    parser.add_argument("--device", type=str.lower, choices=DEVICES, default=device, help="where the network runs")


def chosen_model(arguments: argparse.Namespace) -> SegmentationOptions:
    return SegmentationOptions(arguments.model, arguments.device)
