// The grid's behaviour, by the name of the option that takes it. Users' text only ever goes into textContent.
({
  // A row's `marks` has, by field, why its cell fails and what it held before it was corrected.
  mark: (params) => JSON.parse(params.data.marks)[params.colDef.field] ?? {},

  get cellRenderer() {
    const { mark } = this;
    return class {
      init(params) {
        const { why, was } = mark(params);
        this.cell = document.createElement("span");
        this.cell.textContent = `${why ? "✕ " : ""}${params.value}`;
        if (was !== undefined) this.cell.appendChild(document.createElement("s")).textContent = was || "(empty)";
      }
      getGui() {
        return this.cell;
      }
      refresh() {
        return false;
      }
    };
  },

  get cellClassRules() {
    return {
      failing: (params) => Boolean(this.mark(params).why) && !this.mark(params).warns,
      warned: (params) => Boolean(this.mark(params).warns),
      corrected: (params) => this.mark(params).was !== undefined && !this.mark(params).why,
    };
  },

  get tooltipValueGetter() {
    return (params) => {
      const { why, was } = this.mark(params);
      return [why, was === undefined ? "" : `Was: ${was || "(empty)"}`].filter(Boolean).join(". ");
    };
  },

  // A mark can change while its cell's value does not.
  equals: () => false,
  editable: (params) => !params.data.excluded && (params.colDef.field === "whole" ? params.data.whole !== "" : !params.data.misshapen),

  cellEditorSelector(params) {
    const { choices } = params.colDef.context ?? {};
    window.isChoosing = Boolean(choices) && params.eventKey?.length !== 1;
    if (window.isChoosing) return { component: "agSelectCellEditor", params: { values: [...new Set([params.value, ...choices, ""])] } };
    return /[\r\n]/.test(params.value) ? { component: "agLargeTextCellEditor", popup: true, params: { maxLength: 1e6 } } : undefined;
  },

  moveDown(api, node, column, rows) {
    const index = Math.min(Math.max(node.rowIndex + rows, 0), api.getDisplayedRowCount() - 1);
    api.ensureIndexVisible(index);
    api.setFocusedCell(index, column);
  },

  // As in a spreadsheet: an arrow ends an edit, and Ctrl+Z and Ctrl+Y undo and redo.
  suppressKeyboardEvent({ api, node, column, event, editing }) {
    const rows = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const button = (event.ctrlKey || event.metaKey) && { z: "undo", y: "redo", Z: "redo" }[event.key];
    if (editing && rows && !window.isChoosing && event.target.tagName === "INPUT") {
      api.stopEditing();
      window.script.moveDown(api, node, column, rows);
    } else if (!editing && button) {
      parent.document.querySelector(`.st-key-${button} button`)?.click();
    } else return false;
    event.preventDefault();
    return true;
  },

  // The page holds back a click that ends an edit, until that edit has been applied.
  onCellEditingStarted: () => (parent.gridBusyUntil = Infinity),
  onCellEditingStopped: () => (parent.gridBusyUntil = Date.now() + 250),

  onRowDataUpdated({ api }) {
    const view = api.getDisplayedRowAtIndex(0)?.data.view;
    if (view && view !== window.shownView) {
      window.shownView = view;
      api.stopEditing(true);
      api.clearFocusedCell();
      api.ensureIndexVisible(0);
      api.ensureColumnVisible(api.getDisplayedCenterColumns()[0]);
    }
  },

  // Streamlit passes on only the last value that a busy page was sent, so each value holds every edit so far.
  edits({ eventData: { api, node, column, data, colDef, newValue } }) {
    window.sent ??= { grid: `${Math.random()}`, edits: [] };
    const { field } = colDef;
    let text = newValue ?? "";
    const choices = colDef.context?.choices ?? [];
    const begun = choices.filter((choice) => text && choice.toLowerCase().startsWith(text.toLowerCase()));
    if (begun.length === 1 && Number.isNaN(Number(text))) [text] = begun;
    if (window.isChoosing && text) setTimeout(() => window.script.moveDown(api, node, column, 1));
    window.isChoosing = false;
    if (text !== data[field]) {
      window.sent.edits.push({ field, old: data[field], new: text, row: data.row, file: data.file, upload: data.upload });
      node.updateData({ ...data, [field]: text });
    }
    return window.sent;
  },
})
