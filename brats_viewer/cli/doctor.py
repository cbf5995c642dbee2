"""`brats-viewer doctor`: what was found on this computer."""

from brats_viewer.cli.parsers import command_parser


def main(words: list[str]) -> int:
    description = "Try the GPU, OpenGL, decoders, models, fonts, store and keyring. The exit status is 1 on a problem."
    command_parser("doctor", description).parse_args(words)
    from brats_viewer.doctor.checks import examine

    states = []
    for title, finding in examine():
        print(f"{finding.state:<9}{title:<14}{finding.text}", flush=True)
        states.append(finding.state)
    return int("problem" in states)
