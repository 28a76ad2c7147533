"""Synthesises short sounds, as arrays of samples."""

import wave
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .mesh import Floats, floats

SAMPLE_RATE = 22050


def times(seconds: float) -> Floats:
    return floats(np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE)


def ring(seconds: float, modes: Iterable[tuple[float, float, float]]) -> Floats:
    """The sound of something struck. Each mode is (hertz, amplitude, seconds in which it falls to 1/e)."""
    t = times(seconds)
    return floats(
        sum(level * np.sin(2 * np.pi * hertz * t) * np.exp(-t / decay) for hertz, level, decay in modes)
    )


def hiss(seconds: float, hertz: float, decay: float, seed: int = 0) -> Floats:
    """A burst of noise, about an octave wide, that peaks at 1."""
    t = times(seconds)
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(t), 1 / SAMPLE_RATE), 1) / hertz)
    spectrum = np.fft.rfft(np.random.RandomState(seed).uniform(-1, 1, len(t))) * np.exp(-(octaves**2))
    burst = np.fft.irfft(spectrum, len(t)) * np.exp(-t / decay)
    return floats(burst / np.abs(burst).max())


def mix(sounds: Iterable[tuple[float, Floats]]) -> Floats:
    """Adds up sounds, each given with the second at which it starts."""
    delayed = [np.pad(samples, (round(start * SAMPLE_RATE), 0)) for start, samples in sounds]
    length = max(len(samples) for samples in delayed)
    return floats(sum(np.pad(samples, (0, length - len(samples))) for samples in delayed))


def write_wav(path: Path, samples: Floats) -> None:
    """Writes 16-bit mono at nearly full volume. The last 5 ms fade out, so that the end does not click."""
    fade = np.minimum(1, np.arange(len(samples))[::-1] / (0.005 * SAMPLE_RATE))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples * fade / np.abs(samples).max() * 29000).round().astype("<i2").tobytes())
