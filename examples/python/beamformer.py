"""Trains a beamformer under torch.compile.

An array of antennas hears a signal from about straight ahead, and a jammer from somewhere else.
MVDR weights solve R w = s, for the covariance R of a few snapshots and the steering vector s. From
so few snapshots they cancel the signal too, unless R's diagonal is loaded. A small network learns
how much to load it, by gradients that flow through the solve.
"""

import sys

import torch

import bfly

ANTENNAS, SNAPSHOTS, SCENES, STEPS = 8, 12, 256, 60
SIGNAL, JAMMER = 3.0, 30.0  # amplitudes, beside noise of 1

device = sys.argv[1] if len(sys.argv) > 1 else "cuda" if bfly.device_count() else "cpu"
torch.manual_seed(0)


def steering(sines: torch.Tensor) -> torch.Tensor:
    return torch.exp(1j * torch.pi * torch.arange(ANTENNAS)[:, None] * sines[:, None, None])


def draw_scenes() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The snapshots, and the true steering vectors of the signal and the jammer."""
    signal = SIGNAL * steering(0.02 * torch.randn(SCENES))
    jammer = JAMMER * steering(0.3 + 0.6 * torch.rand(SCENES))
    sent = torch.randn(SCENES, 2 + ANTENNAS, SNAPSHOTS, dtype=torch.complex64)
    heard = signal * sent[:, :1] + jammer * sent[:, 1:2] + sent[:, 2:]
    return heard.to(device), signal.to(device), jammer.to(device)


network = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
network.to(device)
identity, ahead = torch.eye(ANTENNAS).to(device), steering(torch.zeros(1)).to(device)


@torch.compile(fullgraph=True)
def decibels(heard: torch.Tensor, signal: torch.Tensor, jammer: torch.Tensor) -> torch.Tensor:
    """The mean ratio of the signal to the jammer and the noise, after beamforming."""
    covariance = heard @ heard.mH / SNAPSHOTS
    loading = network(heard.abs().mean((1, 2))[:, None].log()).exp()[:, None]
    w = bfly.solve(covariance + loading * identity, ahead)
    wanted, unwanted = (w.mH @ signal).abs() ** 2, (w.mH @ jammer).abs() ** 2 + (w.mH @ w).real
    return 10 * (wanted / unwanted).log10().mean()


held_out = draw_scenes()
before = decibels(*held_out).item()
optimizer = torch.optim.Adam(network.parameters(), lr=0.05, maximize=True)
for _ in range(STEPS):
    optimizer.zero_grad()
    decibels(*draw_scenes()).backward()
    optimizer.step()
after = decibels(*held_out).item()
print(f"signal to jammer and noise: {before:.1f} dB before training, {after:.1f} dB after")
