' Startup: registers the Function Wizard's help and, in the add-in, repoints links to another user's copy of it.
Option Explicit

Private WithEvents host As Application
Private isHelpRegistered As Boolean
Private openedBooks As New Collection

Private Sub Workbook_Open()
    Dim book As Workbook
    If Application.ThisWorkbook.IsAddin Then
        Set host = Application
        For Each book In Application.Workbooks
            RepointLinks book
        Next book
    End If
    RegisterHelp
End Sub

' A template that leaves Protected View is not yet active when it opens.
Private Sub Workbook_Activate()
    RegisterHelp
End Sub

' Object model calls can fail in this event when a workbook leaves Protected View, so its links wait for WorkbookActivate.
Private Sub host_WorkbookOpen(ByVal Wb As Workbook)
    openedBooks.Add Wb
End Sub

Private Sub host_WorkbookActivate(ByVal Wb As Workbook)
    Dim book As Workbook
    Do While openedBooks.Count > 0
        Set book = openedBooks(1)
        openedBooks.Remove 1
        RepointLinks book
    Loop
    RegisterHelp
End Sub

' A saved formula holds the full path of the add-in that its author had.
Private Sub RepointLinks(ByVal book As Workbook)
    Dim links As Variant, link As Variant, wasSaved As Boolean
    On Error GoTo Failed
    links = book.LinkSources(xlExcelLinks)
    If Not IsArray(links) Then Exit Sub
    wasSaved = book.Saved
    For Each link In links
        If IsForeignAddinLink(link) Then
            book.ChangeLink link, Application.ThisWorkbook.FullName, xlLinkTypeExcelLinks
            book.Saved = wasSaved
        End If
    Next link
    Exit Sub
Failed:
    If IsArray(links) And Application.Visible Then
        MsgBox "The REG_ formulas in " & book.Name & " point to another person's add-in, and Excel would not repoint them. " & _
            "Unprotect its sheets, save it and open it again." & vbLf & Err.Description, vbExclamation, "regxl"
    End If
End Sub

Private Function IsForeignAddinLink(ByVal link As String) As Boolean
    Dim linkedFile As String
    linkedFile = Mid$(link, InStrRev(Replace(link, "/", "\"), "\") + 1)
    IsForeignAddinLink = StrComp(linkedFile, "{{ADDIN_NAME}}", vbTextCompare) = 0 And StrComp(link, Application.ThisWorkbook.FullName, vbTextCompare) <> 0
End Function

' MacroOptions fails while no workbook is active, and in some versions for any hidden one, as an add-in is.
Private Sub RegisterHelp()
    Dim wasSaved As Boolean, previousScreenUpdating As Boolean
    If isHelpRegistered Or Application.ActiveWorkbook Is Nothing Then Exit Sub
    isHelpRegistered = True
    wasSaved = Application.ThisWorkbook.Saved
    On Error Resume Next
    DescribeFunctions
    If Err.Number <> 0 And Application.ThisWorkbook.IsAddin Then
        previousScreenUpdating = Application.ScreenUpdating
        Application.ScreenUpdating = False
        Application.ThisWorkbook.IsAddin = False
        DescribeFunctions
        Application.ThisWorkbook.IsAddin = True
        Application.ScreenUpdating = previousScreenUpdating
    End If
    Application.ThisWorkbook.Saved = wasSaved
End Sub
