// For /docs, beside Swagger UI's `ui`. Only a key's holder gets examples that name real users, so a new key
// fetches them again.

let examplesFor;

ui.getStore().subscribe(async () => {
  const key = ui.authSelectors.authorized().getIn(["key", "value"]);
  if (key === examplesFor) return;
  examplesFor = key;
  const response = await fetch(ui.getConfigs().url, { headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (response.ok) ui.specActions.updateSpec(await response.text());
});
