"""The assembly check fails on each kind of bad loop, and an estimate counts the right loads."""

import unittest

from support.assembly import MARKER, faults
from support.estimate import loaded_bytes

WIDE_ADD = "\tvaddps\tymm0, ymm0, ymmword ptr [rdi]"


def x86_kernel(*body, before=()):
    loop = [".LBB0_1:", *body, f"\t# {MARKER}", "\tdec\trsi", "\tjne\t.LBB0_1"]
    return ["\tmov\trsi, rdx", *before, *loop, "\tret"]


def neon_kernel(*body):
    return ["\tmov\tx1, x2", ".LBB0_1:", *body, f"\t// {MARKER}", "\tb.ne\t.LBB0_1", "\tret"]


class Faults(unittest.TestCase):
    def test_full_width_loops_pass(self):
        self.assertEqual(faults(x86_kernel(WIDE_ADD), "avx2"), [])
        self.assertEqual(faults(neon_kernel("\tfadd\tv0.4s, v0.4s, v1.4s"), "neon"), [])

    def test_narrow_loops_fail(self):
        narrow = [
            (x86_kernel(WIDE_ADD), "avx512"),
            (x86_kernel("\tvaddps\txmm0, xmm0, xmm1", before=[WIDE_ADD]), "avx2"),
            (x86_kernel("\tvmovups\tymm1, ymmword ptr [rdi]"), "avx2"),
            (x86_kernel("\taddss\txmm0, xmm1"), "baseline"),
            (neon_kernel("\tfadd\tv0.2s, v0.2s, v1.2s"), "neon"),
        ]
        for kernel, isa in narrow:
            self.assertEqual(faults(kernel, isa), ["a hot loop lacks full-width registers"])

    def test_a_call_in_a_loop_fails(self):
        [fault] = faults(x86_kernel(WIDE_ADD, "\tcall\tmemcpy"), "avx2")
        self.assertIn("memcpy", fault)

    def test_a_step_may_be_out_of_line_if_all_of_it_has_the_features(self):
        step = "\tcall\t_ZN8lanefold4simd7targets4avx24call17h0123E"
        kernel = x86_kernel(WIDE_ADD, before=[step])
        self.assertEqual(faults(kernel, "avx2", [WIDE_ADD]), [])
        self.assertEqual(len(faults(kernel, "avx2", ["\tcall\t_ZN4core9core_arch3x86"])), 1)
        self.assertEqual(len(faults(x86_kernel(WIDE_ADD, step), "avx2")), 1)

    def test_vector_code_that_was_not_inlined_fails(self):
        [fault] = faults(x86_kernel(WIDE_ADD, before=["\tcall\t_ZN4core9core_arch3x86"]), "avx2")
        self.assertIn("not inlined", fault)

    def test_a_kernel_with_no_loop_fails(self):
        self.assertEqual(
            faults([WIDE_ADD, f"\t# {MARKER}", "\tret"], "avx2"), ["it has no hot loop"]
        )


class Loads(unittest.TestCase):
    def test_stores_and_the_stack_do_not_count(self):
        x86 = [
            WIDE_ADD,
            "\tvinserti128\tymm1, ymm1, xmmword ptr [rdi + 8], 1",
            "\tvmovups\tymmword ptr [rsi], ymm0",
            "\tvmovups\tymm2, ymmword ptr [rsp + 32]",
        ]
        self.assertEqual(loaded_bytes(x86), 48)
        neon = ["\tldp\tq0, q1, [x1]", "\tldr\td2, [x1, #32]", "\tstr\tq0, [x2]", "\tldr\tq3, [sp]"]
        self.assertEqual(loaded_bytes(neon), 40)
