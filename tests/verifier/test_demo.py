from roadveil_verifier.demo import run_demo
from roadveil_verifier.street import FRAMES, street_frame
from tests.footage import hidden_share, read_lines, rgb_frames, shown


def test_the_demo_hides_every_face_and_plate_in_every_frame(tmp_path):
    demo = run_demo(tmp_path / "demo")
    frames = rgb_frames(demo.anonymized)
    assert len(frames) == len(read_lines(demo.masks)) == FRAMES
    for number, rgb in enumerate(frames):
        for box in street_frame(number)[1].xyxy:
            if box[0] < rgb.shape[1] - 8:
                assert hidden_share(rgb, box) > 0.8, (number, box)
    assert hidden_share(frames[45], (0, 0, 1280, 720)) < 0.05
    assert shown(demo.comparison).shape == (720, 1280, 3)

    report = demo.verification.report
    assert (report.verdict, report.findings, demo.report.exists()) == ("incomplete", [], True)
    for figures in report.ground_truth.face, report.ground_truth.plate:
        assert figures.objects >= 45
        assert (figures.detection_rate, figures.exposure.exposed_tracks) == (1, 0)
