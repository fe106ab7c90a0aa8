// Users' text only ever goes into textContent.
function element(parent, tag, className, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector(".item-list") ?? element(parentElement, "div", "item-list");
  list.role = "listbox";
  list.ariaLabel = data.label;
  list.tabIndex = 0;
  list.style.maxHeight = data.height;

  const { scrollTop } = list;
  list.replaceChildren();
  const options = data.items.map((item, index) => {
    const option = element(list, "div", "item");
    option.role = "option";
    option.id = `${data.label.replaceAll(" ", "-")}-${index}`;
    const head = element(option, "div", "item-head");
    element(head, "span", "item-title", item.title);
    for (const [text, tone] of item.badges) element(head, "span", `item-badge ${tone}`, text);
    if (item.text) element(option, "div", "item-text", item.text);
    option.onclick = () => pick(index);
    return option;
  });
  list.scrollTop = scrollTop;

  let chosen = -1;
  function mark(index) {
    chosen = index;
    options.forEach((option, at) => (option.ariaSelected = at === index));
    const option = options[index];
    if (!option || list.dataset.shown === data.items[index].id) return;
    list.dataset.shown = data.items[index].id;
    list.setAttribute("aria-activedescendant", option.id);
    const lowest = option.offsetTop + option.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), option.offsetTop);
  }
  function pick(index) {
    mark(index);
    setTriggerValue("picked", data.items[index].id);
  }
  list.onkeydown = (event) => {
    const index = { ArrowDown: chosen + 1, ArrowUp: chosen - 1, Home: 0, End: options.length - 1 }[event.key];
    if (options[index]) {
      event.preventDefault();
      pick(index);
    }
  };
  mark(data.items.findIndex((item) => item.id === data.chosen));
}
