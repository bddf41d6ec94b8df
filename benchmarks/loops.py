"""Finding the main loop in AMD's assembly or disassembly."""

import re


def find_main_loop(text: str) -> list[str]:
    """The instructions of the first loop that both multiplies matrices and loads tensors."""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    for line in text.splitlines():
        if label := re.search(r"(\.LBB\w+|<L\d+)>?:", line):
            labels[label[1].lstrip("<")] = len(instructions)
        elif re.match(r"\s+[a-z]", line):
            instructions.append(re.split(r"//|;", line)[0].strip())
            jump = re.fullmatch(r"s_c?branch\w* (\S+)", instructions[-1])
            loop = instructions[labels[jump[1]] :] if jump and jump[1] in labels else []
            kinds = " ".join(loop)
            if re.search("v_mfma|v_wmma", kinds) and re.search("(global|buffer)_load", kinds):
                return loop
    raise ValueError("there is no such loop")
