"""The options that choose a segmentation model."""

import argparse

from brats_viewer.segmentation.options import DEFAULT_OPTIONS, DEVICES, SegmentationOptions


def add_model_options(parser: argparse.ArgumentParser) -> None:
    names = "one that 'brats-viewer models list' shows; by default unet"
    parser.add_argument("--model", metavar="NAME", default=DEFAULT_OPTIONS.model, help=names)
    add_device_option(parser)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    default = DEFAULT_OPTIONS.device
    parser.add_argument("--device", type=str.lower, choices=DEVICES, default=default, help="where the network runs")


def chosen_model(arguments: argparse.Namespace) -> SegmentationOptions:
    return SegmentationOptions(arguments.model, arguments.device)
