from dataclasses import replace

import numpy as np
import pytest

from HippoADLib.imaging.image import transform_points
from HippoADLib.imaging.registration import Registration
from HippoADLib.longitudinal.alignment import align
from HippoADLib.longitudinal.smooth_fields import Bumps
from Testing.helpers import SAMPLE_CENTRES_MM, distances, motion


def moved(scan, known):
    """With a registration that is a millimetre and a degree off."""
    to_template = motion((1, -0.5, 0.5), (0.6, -0.5, 0.6)) @ scan.scan_to_template
    registration = Registration(to_template @ np.linalg.inv(known), scan.registration.fit)
    return replace(scan, image=scan.image.moved(known), registration=registration)


def test_a_known_motion_is_found_and_the_order_does_not_matter(subject):
    known = motion((8, -5, 3), (4, -7, 2))
    scans = [subject.scan, moved(subject.scan, known)]
    (first, last), swapped = align(scans).poses, align(scans[::-1]).poses
    points = np.array([*SAMPLE_CENTRES_MM.values()])
    found = transform_points(last @ np.linalg.inv(first), points)
    assert distances(found, transform_points(known, points)).max() < 0.05
    assert np.array([last, first]) == pytest.approx(np.array(swapped), abs=1e-3)


def test_the_skull_shows_a_drift_of_the_scanners_scale(subject):
    alignment = align([subject.scan, moved(subject.scan, motion(scale=1.005))])
    assert alignment.drift_percent == pytest.approx(1.5, abs=0.2)
    assert np.linalg.det(alignment.poses) == pytest.approx(1)


def test_smooth_fields_have_their_spread_and_gathering_is_their_transpose():
    random, bumps = np.random.default_rng(0), Bumps.on((40, 31, 36), 3, 2.5, 0.1)
    weights = random.standard_normal(bumps.size)
    fields = bumps.fields(weights)
    other = random.standard_normal(fields.shape)
    assert fields.std() == pytest.approx(0.1, rel=0.05)
    assert np.sum(fields * other) == pytest.approx(bumps.gathered(other) @ weights)
