"""Does a chat model obey tuning more often when it is repeated after the question?"""

import argparse
import asyncio
import re
from collections import Counter

from brain_composer.llm import ChatModel
from brain_composer.prompts import PromptParts, build_prompt
from brain_shared.contracts.steering import Tuning
from brain_shared.contracts.turns import PromptMessage
from testkit.composing import BACKUPS, GITEA

OBEDIENCE = {
    "Answer in French.": r"\b(le|les|sur|est)\b",
    "Address me as Captain.": r"Captain",
    "End every answer with the word Cheers.": r"Cheers\W*(\[\d\]\W*)?$",
    "Format answers as a bulleted list.": r"(?m)^\s*[-*•] ",
}
FACTS = {"Which port does Gitea use?": "3000", "When does Restic run?": r"2[:h]30"}


async def ask(model, messages):
    pieces = []

    async def receive(text):
        pieces.append(text)

    await model.stream(messages, 48, receive)
    return "".join(pieces).strip()


async def measure(model):
    obeyed, right = Counter(), Counter()
    for note, obedient in OBEDIENCE.items():
        for question, fact in FACTS.items():
            parts = PromptParts("HIGH", question, [GITEA, BACKUPS], tuning=Tuning(notes=[note]))
            system = build_prompt(parts)[0]
            for place, text in {
                "system only": question,
                "repeated": f"{question}\n\n{note}",
            }.items():
                answer = await ask(model, [system, PromptMessage(role="user", content=text)])
                obeyed[place] += bool(re.search(obedient, answer.replace(note, "")))
                right[place] += bool(re.search(fact, answer))
                print(f"{place:12} {note} {answer!r}", flush=True)
    await model.close()
    asked = len(OBEDIENCE) * len(FACTS)
    for place in obeyed:
        print(f"{place}: obeyed {obeyed[place]}, right {right[place]} of {asked}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True, help="an OpenAI-compatible server, ending in /v1")
    parser.add_argument("--model", required=True)
    arguments = parser.parse_args()
    asyncio.run(measure(ChatModel(arguments.url, arguments.model, None, 600)))
