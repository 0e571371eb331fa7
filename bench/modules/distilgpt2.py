import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"


def Model() -> torch.nn.Module:
    return AutoModelForCausalLM.from_pretrained(NAME).eval()


def get_inputs() -> list[torch.Tensor]:
    text = "The compiler turned the program into machine code, and the answer was"
    return [AutoTokenizer.from_pretrained(NAME)(text, return_tensors="pt").input_ids]
