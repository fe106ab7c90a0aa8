"""Making, reading and re-saving the workbooks that tests need."""

import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import python_calamine as calamine
import xlsxwriter

SOFFICE = shutil.which("soffice")
_LOCALE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale"><value>{}</value></prop></item>
</oor:items>"""


def workbook(path, rows, sheet="Data"):
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as book:
        worksheet = book.add_worksheet(sheet)
        for index, row in enumerate(rows):
            worksheet.write_row(index, 0, row)
    return path


def cells(path, sheet="Data"):
    with calamine.load_workbook(path) as book:
        return book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(empty_as_none=True)


def markup(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def assert_well_formed(path):
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            ElementTree.fromstring(archive.read(name))


def resaved(paths, folder, locale="en-US"):
    """The files as LibreOffice saves them again, as workbooks."""
    (folder / "profile" / "user").mkdir(parents=True, exist_ok=True)
    (folder / "profile" / "user" / "registrymodifications.xcu").write_text(_LOCALE.format(locale))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [SOFFICE, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True)
    return [folder / f"{path.stem}.xlsx" for path in paths]
