// Passkeys. The button fetches a challenge, has it signed, and submits its form with the answer.

const fromBase64Url = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

async function askPasskey(button) {
  const body = new URLSearchParams({ binding: button.dataset.binding ?? "" });
  body.set("csrfmiddlewaretoken", button.form.elements.csrfmiddlewaretoken.value);
  const reply = await fetch(button.dataset.passkey, { method: "POST", body, redirect: "error" });
  if (!reply.ok) throw new Error("Reload the page and try again.");
  const { publicKey } = await reply.json();
  publicKey.challenge = fromBase64Url(publicKey.challenge);
  for (const known of publicKey.allowCredentials ?? publicKey.excludeCredentials ?? []) known.id = fromBase64Url(known.id);
  if (!publicKey.user) return navigator.credentials.get({ publicKey });
  publicKey.user.id = fromBase64Url(publicKey.user.id);
  return navigator.credentials.create({ publicKey });
}

on("click", "[data-passkey]", async (button, event) => {
  event.preventDefault();
  const { form } = button;
  const problem = button.closest(".stepup").querySelector("[data-passkey-problem]");
  problem.hidden = true;
  try {
    if (!window.PublicKeyCredential) throw new Error("Passkeys need HTTPS, or the address localhost.");
    form.elements.passkey.value = JSON.stringify(await askPasskey(button));
    form.requestSubmit([...form.elements].find((field) => field.matches("button.primary:not([type=button], [hidden])")));
    form.elements.passkey.value = ""; // An answer is good once.
  } catch (error) {
    problem.textContent = `No passkey was used. ${error.name === "NotAllowedError" ? "It was cancelled, or took too long." : error.message}`;
    problem.hidden = false;
  }
});

on("click", "[data-fill-code]", (button) => {
  button.form.elements.code.value = button.dataset.fillCode;
  button.form.elements.code.focus();
});
