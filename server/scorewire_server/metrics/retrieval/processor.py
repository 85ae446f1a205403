"""What the CPU that numba compiles for can do. Only compiled modules import this."""

from numba.core.registry import cpu_target

# Where the CPU's name settles it. The first three have the instruction, but take hundreds of cycles for it.
_PEXT_IS_QUICK = {"bdver4": False, "znver1": False, "znver2": False, "znver3": True, "haswell": True, "x86-64-v3": True}

_, _NAME, _FEATURES = cpu_target.target_context.codegen().magic_tuple()

HAS_AVX512 = "+avx512bw" in _FEATURES
HAS_QUICK_PEXT = _PEXT_IS_QUICK.get(_NAME, "+bmi2" in _FEATURES) and "-bmi2" not in _FEATURES
