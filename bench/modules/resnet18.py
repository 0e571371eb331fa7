import timm
import torch


def Model() -> torch.nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(1, 3, 224, 224)]
