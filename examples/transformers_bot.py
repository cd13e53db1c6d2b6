"""Seat a chat model from the Hugging Face Hub with `ludogym.from_text`. Needs torch and transformers 5.27.

python examples/transformers_bot.py --model HuggingFaceTB/SmolLM2-135M-Instruct --games 10
"""

import argparse
import operator
from itertools import takewhile

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import ludogym


class ChatModel:
    """A function from a prompt to a reply, by greedy decoding.

    Args:
        name: A model on the Hub, or a folder.
        think: The most tokens of a free reply. With 0, the reply is begun with "Move: ", so that even a model which
            cannot follow the prompt's instructions gives a number.
    """

    def __init__(self, name: str, think: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        has_gpu = torch.cuda.is_available()
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype="auto" if has_gpu else torch.float32)
        self.model.to("cuda" if has_gpu else "cpu")
        self.opening = "" if think else "Move: "
        self.max_new_tokens = think or 2
        self.cache = DynamicCache()
        self.cached_tokens: list[int] = []

    def __call__(self, prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False) + self.opening
        inputs = self.tokenizer(text, add_special_tokens=False, return_tensors="pt").to(self.model.device)
        tokens = inputs.input_ids[0].tolist()

        # Every prompt begins with the rules, so most of the last call's keys and values can be used again.
        shared = sum(1 for _ in takewhile(bool, map(operator.eq, self.cached_tokens, tokens[:-1])))
        if unshared := self.cache.get_seq_length() - shared:
            self.cache.crop(-unshared)
        self.cached_tokens = tokens

        output = self.model.generate(**inputs, cache=self.cache, max_new_tokens=self.max_new_tokens, do_sample=False)
        return self.opening + self.tokenizer.decode(output[0, len(tokens) :], skip_special_tokens=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--game", default="facestamp")
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--max-turns", type=int, help="cut FaceStamp's games short")
    parser.add_argument("--think", type=int, default=0, metavar="TOKENS", help="let the model reply freely")
    parser.add_argument("--retries", type=int, default=1)
    parser.add_argument("--transcript", metavar="FILE")
    arguments = parser.parse_args()

    model = ChatModel(arguments.model, arguments.think)
    bot = ludogym.from_text(model, retries=arguments.retries, transcript=arguments.transcript)
    bots = {"model": bot, arguments.opponent: arguments.opponent}
    options = {"max_turns": arguments.max_turns} if arguments.max_turns else {}
    # Where no reply can be read, a random move is played and a fault is counted.
    print(ludogym.match(arguments.game, bots, games=arguments.games, on_fault="random", **options))


if __name__ == "__main__":
    main()
