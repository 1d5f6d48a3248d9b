// The form that answers one wait.

import { mayWrite, post, query } from "./api.js";
import { h } from "./dom.js";
import { checkedJson } from "./exact.js";
import { field, form } from "./parts.js";

export function answerForm({ run, task, signal, asking }, answered) {
  if (!mayWrite()) return null;
  const text = h("textarea.mono.tall", {
    spellcheck: "false",
    placeholder: '{"approved": false, "reason": "Too early"}',
  });
  const choice = (spec, label, value) => h(spec, { value, title: `Sends ${value}` }, label);
  const quick = [
    choice("button.primary", "Approve", '{"approved": true}'),
    choice("button", "Reject", '{"approved": false}'),
  ];
  const [box, send] = [field("Answer", text, "Any JSON value."), h("button.primary", "Send")];
  const toggle = h("button.link", { type: "button", onclick: () => write(box.hidden) });

  function write(isWriting) {
    box.hidden = send.hidden = !isWriting;
    for (const button of quick) button.hidden = isWriting;
    toggle.textContent = isWriting ? "Approve or reject instead" : "Write an answer";
    if (isWriting) text.focus();
  }

  async function submit(button) {
    const payload = button === send ? checkedJson(text.value, "The answer") : button.value;
    await post(`ui/data/runs/${run}/answer${query({ task, signal, asking })}`, payload);
    dispatchEvent(new Event("answered"));
    answered(payload);
  }

  write(false);
  const element = form(submit, box, [quick, send, toggle]);
  element.classList.add("answer");
  return element;
}
