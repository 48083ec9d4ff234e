"""Continues prompts greedily with a language model from Hugging Face, and prints them as JSON.

It is an ordinary PyTorch program: it runs on a real GPU, and under `hgemmsim exec`.
"""

# The checks run without PyTorch.
# mypy: disable-error-code="import-not-found, misc"

import argparse
import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPTS = ["The capital of France is", "Matrix multiplication is an operation that"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name on the hub, or a folder")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--dtype", default="float16")
    parser.add_argument("--tokens", type=int, default=16, help="new tokens for each prompt")
    parser.add_argument("--prompts", nargs="+", default=PROMPTS)
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=arguments.dtype)
    model.to(arguments.device)
    for prompt in arguments.prompts:
        inputs = tokenizer(prompt, return_tensors="pt").to(arguments.device)
        output = model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=arguments.tokens,
            output_logits=True,
            return_dict_in_generate=True,
            pad_token_id=tokenizer.eos_token_id,
        )
        tokens = output.sequences[0, inputs.input_ids.shape[1] :].tolist()
        # A margin is how far the chosen token's logit lies above the next best.
        best = torch.cat([logits.cpu() for logits in output.logits]).topk(2).values
        row = {
            "prompt": prompt,
            "text": tokenizer.decode(tokens),
            "tokens": tokens,
            "margins": [round(first - second, 3) for first, second in best.tolist()],
        }
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
