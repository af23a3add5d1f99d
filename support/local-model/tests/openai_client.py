"""Uses `just serve model` as a Python tutorial would. `.ci/real-model` runs it."""

import json
import os

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam

client = OpenAI(base_url=os.environ["LLM_BASE_URL"], api_key="none")
model = os.environ["LLM_MODEL"]
assert [listed.id for listed in client.models.list()] == [model]

weather: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the weather in a city.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}},
            "required": ["city"],
        },
    },
}
messages: list[ChatCompletionMessageParam] = [
    {"role": "user", "content": "What is the weather in Oslo?"}
]

# The call, whole and streamed.
whole = client.chat.completions.create(model=model, messages=messages, tools=[weather]).choices[0]
assert whole.finish_reason == "tool_calls" and whole.message.tool_calls
call = whole.message.tool_calls[0]
assert call.type == "function" and json.loads(call.function.arguments) == {"city": "Oslo"}

chunks = client.chat.completions.create(
    model=model, messages=messages, tools=[weather], stream=True
)
[streamed] = [part for chunk in chunks for part in chunk.choices[0].delta.tool_calls or []]
assert streamed.function and streamed.function.arguments == call.function.arguments

# The answer, streamed, and then whole but cut short.
messages.append(whole.message.model_dump())  # type: ignore[arg-type]
messages.append({"role": "tool", "tool_call_id": call.id, "content": "7 degrees, fog"})
chunks = client.chat.completions.create(
    model=model, messages=messages, tools=[weather], stream=True
)
answer = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
print(answer)
assert "7" in answer

cut = client.chat.completions.create(model=model, messages=messages, tools=[weather], max_tokens=3)
assert cut.choices[0].finish_reason == "length"
assert cut.usage and cut.usage.completion_tokens == 3
assert answer.startswith(cut.choices[0].message.content or "nothing")
