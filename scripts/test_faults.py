"""CI plants no faults in the library, so this keeps their list in step with the code."""

import tomllib
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


class Faults(unittest.TestCase):
    def test_each_expression_is_once_in_its_file(self):
        listed = (CHECKOUT / "scripts/support/faults.toml").read_text()
        for fault in tomllib.loads(listed)["fault"]:
            with self.subTest(fault["name"]):
                source = (CHECKOUT / "src" / fault["file"]).read_text()
                self.assertEqual(source.count(fault["right"]), 1)
