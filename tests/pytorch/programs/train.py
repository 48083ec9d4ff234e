"""Trains a small transformer layer on both devices, and prints the losses of each."""

# mypy: ignore-errors

import copy

import torch

torch.manual_seed(0)
original = torch.nn.TransformerEncoderLayer(64, 2, 128, dropout=0.0, batch_first=True)
x, target = torch.randn(2, 2, 16, 64)
for device in "cpu", "cuda":
    layer = copy.deepcopy(original).to(device)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.01, fused=True)
    inputs = x.pin_memory().to(device, non_blocking=True)
    losses = []
    for _ in range(3):
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.mse_loss(layer(inputs), target.to(device))
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    print(*losses)
