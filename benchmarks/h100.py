"""Compile a StableHLO program for an H100, on a machine that needs no GPU. Nothing runs.

Usage: python benchmarks/h100.py PROGRAM.mlir

It needs `jax[cuda12]`, whose CUDA libraries are best kept apart from TensorFlow's. gpu_plan.py calls it.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

import jax
from jax.experimental.topologies import get_topology_desc
from jax.extend.backend import get_compile_options
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context
from jaxlib.xla_client import DeviceList

CARD = {
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "clock_rate_ghz": 1.98,
    "core_count": 132,
    "cuda_compute_capability": "{ major: 9 }",
    "device_memory_size": 84_942_979_072,
    "fpus_per_core": 128,
    "l2_cache_size": 50 * 2**20,
    "memory_bandwidth": 3_352_320_000_000,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "threads_per_warp": 32,
}
"""An H100 SXM with 80 GB, in the fields of XLA's GpuDeviceInfoProto."""


def compile_for_card(program: str) -> dict:
    fields = " ".join(f"{name}: {value}" for name, value in CARD.items())
    target = f'platform_name: "CUDA" dnn_version_info {{ major: 9 }} gpu_device_info {{ {fields} }}'
    jax.devices()  # This registers the CUDA plug-in.
    (card,) = get_topology_desc("h100", "cuda", target_config=target, topology="1x1x1").devices
    began = time.process_time()
    with make_ir_context():
        plan = card.client.compile(ir.Module.parse(program), DeviceList((card,)), get_compile_options(1, 1))
    sizes, text = plan.get_compiled_memory_stats(), plan.hlo_modules()[0].to_string()
    # The weights count as inputs and again as outputs, though XLA may update them in place.
    total = sizes.argument_size_in_bytes + sizes.temp_size_in_bytes + sizes.output_size_in_bytes
    return {
        "card_gib": round(total / 2**30, 2),
        "kernels": len(re.findall(r" (?:fusion|custom-call)\(", text)),
        "loops": len(re.findall(r" while\(", text)),
        "gpu_compile_seconds": round(time.process_time() - began, 1),
        "jax": jax.__version__,
    }


if __name__ == "__main__":
    # Tuning kernels would need the card.
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    jax.config.update("jax_platforms", "cpu")
    print(json.dumps(compile_for_card(Path(sys.argv[1]).read_text())))
